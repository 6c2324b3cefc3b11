# Streams are looked for on this PC only. For other PCs add "peers: [eeg-pc]" or "network: lab".
devices:
  eeg: {type: lsl, name: BrainAmpSeries}
  gaze: {type: lsl, stream_type: Gaze, optional: true}
  game: {type: lsl, name: GameEvents, markers: true}
