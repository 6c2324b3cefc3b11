# yaml-language-server: $schema=../protocol.schema.json
name: my-study
steps:
  - consent: consent.md
  - rest: baseline
    duration: 10 s
  - block: tasks
    order: balanced              # fixed, shuffled or balanced
    after_each:
      - sam: [valence, arousal]  # rates the task before it
    steps:
      - task: remembering
        instructions: Think of a day that you enjoyed, in as much detail as you can.
        duration: 15 s           # a fixed length
      - task: counting
        instructions: Count down from 1000 in steps of 13, until you are under 900.
        limit: 20 s              # ends early on Done
  - text: Thank you for taking part.
