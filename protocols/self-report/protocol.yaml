# yaml-language-server: $schema=../protocol.schema.json
name: self-report
description: Does the face agree with what people say that they feel? (after La Monica et al.)
steps:
  - consent: consent.md
  - text: Each picture shows for three seconds. Then choose what it made you feel.
  - block: pictures
    for_each: pool.csv           # "hci-collect select-stimuli" makes one from a table of norms.
    draw: 5
    per: emotion
    order: shuffled
    no_repeat: emotion
    steps:
      - picture: $file
        name: $picture
        duration: 3 s
      - choice: What did this picture make you feel?
        name: felt
        image: $file
        options: [Happiness, Surprise, Sadness, Anger, Disgust, Fear, Neutral]
        several: true
      - text: "$trial of $trials done."
        duration: 3 s
  - text: Thank you for taking part.
