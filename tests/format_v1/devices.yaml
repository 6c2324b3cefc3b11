devices:
  index: {type: simulated, signal: index}
  face: {type: simulated, signal: face, rate: 8}
