# yaml-language-server: $schema=../protocol.schema.json
name: posed-expressions
description: Posed expressions after a neutral calibration (after Skiendziel et al.).
steps:
  - consent: consent.md
  - rest: neutral
    instructions: Relax your face completely, and look at the cross.
    duration: 10 s
  - text: You will see six expressions. Show each one as clearly as you can, until the picture goes.
  - block: posing
    for_each:
      - {expression: happiness}
      - {expression: surprise}
      - {expression: sadness}
      - {expression: anger}
      - {expression: disgust}
      - {expression: fear}
    order: shuffled
    steps:
      - fixation: 3 s
      - picture: pictures/$expression.png
        caption: Show $expression
        duration: 5 s
  - text: Thank you for taking part.
