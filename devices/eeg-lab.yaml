# Trigger codes to the amplifier, a patch for a photodiode, and step markers on LSL.
trigger: {port: COM5, pulse: 10 ms}
display: {screen: 1, photodiode: top-left}
markers: {publish: true}
devices:
  eeg: {type: lsl, stream_type: EEG, latency: 12 ms}
