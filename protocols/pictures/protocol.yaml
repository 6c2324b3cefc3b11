# yaml-language-server: $schema=../protocol.schema.json
name: pictures
description: Looking at pictures, then imitating expressions (after Stöckli et al.). Supply your own pictures.
steps:
  - consent: consent.md
  - text: You will see a series of pictures. Just look at them.
  - block: looking
    for_each: [{valence_class: positive}, {valence_class: negative}]
    steps:
      - block: $valence_class
        for_each: [{number: 1}, {number: 2}, {number: 3}]
        order: shuffled
        steps:
          - fixation: 3 s
          - picture: pictures/${valence_class}-$number.png
            duration: 6 s
  - text: Now you will see faces. Imitate each expression for as long as it is shown.
  - block: imitating
    for_each:
      - {expression: happiness}
      - {expression: surprise}
      - {expression: sadness}
      - {expression: anger}
      - {expression: disgust}
      - {expression: fear}
      - {expression: contempt}
    order: shuffled
    steps:
      - fixation: 3 s
      - picture: pictures/$expression.png
        duration: 6 s
  - form: demographics
    items:
      - {name: age, question: "How old are you?", number: [18, 110]}
      - {name: gender, question: "What is your gender?", choice: [Woman, Man, Another, Prefer not to say]}
      - {name: glasses, question: "Are you wearing glasses?", choice: [Yes, No]}
  - text: |
      # Thank you
      We recorded your face to find out how well software recognises expressions.
      Please ask us anything that you would like to know.
