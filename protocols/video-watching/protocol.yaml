# yaml-language-server: $schema=../protocol.schema.json
name: video-watching
description: The passive counterpart of computer-tasks. Put your own one-minute videos into films/.
steps:
  - consent: consent.md
  - sam: [valence, arousal]
    practice: true
  - rest: baseline
    duration: 30 s
  - block: films
    for_each: films
    order: balanced
    steps:
      - fixation: 3 s
      - video: $file
      - sam: [valence, arousal]
  - text: Thank you for taking part.
