name: study

steps:
  - {task: first, duration: 0.5 s}
  - sam: [valence, arousal]
  - {task: second, duration: 1.5 s}
