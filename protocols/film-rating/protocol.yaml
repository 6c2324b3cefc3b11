# yaml-language-server: $schema=../protocol.schema.json
name: film-rating
description: Films are watched, then rated moment by moment on replay (after Nomiya et al.). Supply your own films.
steps:
  - consent: consent.md
  - rest: baseline
    duration: 30 s
  - block: watching
    for_each: films
    order: balanced
    steps:
      - fixation: 3 s
      - video: $file
      - sam: [valence, arousal]
  - text: You will see each film twice more. Use the slider to show how you felt **the first time**, at each moment.
  - block: rating
    for_each: films
    order: balanced
    steps:
      - text: How **unpleasant or pleasant** did you feel?
      - trace: $file
        dimension: valence
      - text: How **calm or excited** did you feel?
      - trace: $file
        dimension: arousal
  - text: Thank you for taking part.
