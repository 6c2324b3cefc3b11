# yaml-language-server: $schema=../protocol.schema.json
name: computer-tasks
description: Everyday computer tasks, each rated with SAM (after Samara et al.).
steps:
  - text: |
      # Welcome
      We study how people feel while they use a computer. We are testing the software, not you.
  - consent: consent.md
    scopes:
      sharing: My ratings and body signals, without video, may be shared with other researchers.
  - sam: [valence, arousal]
    practice: true
  - rest: baseline
    duration: 30 s
  - block: tasks
    order: balanced
    after_each:
      - sam: [valence, arousal]
    steps:
      - task: settings
        instructions: In this computer's settings, change the time zone to Tokyo's and add a French keyboard. Then change both back.
        desktop: true            # On Windows you could use  run: [control]  instead.
        limit: 5 min
      - task: shopping
        instructions: Order the cheapest tablet with at least 128 GB, and a case that fits it.
        open: materials/shop.html
        limit: 5 min
      - task: spreadsheet
        instructions: Sort the table by price, add a column for revenue, and chart it.
        open: materials/sales.xlsx
        limit: 5 min
      - task: game
        instructions: Steer with the arrow keys. Collect the dots, and avoid the red squares.
        open: materials/game.html
        duration: 3 min
  - text: Thank you for taking part.
