# Needs the "brainflow" extra. An OpenBCI Cyton would be {type: brainflow, board: cyton, serial_port: COM4}.
devices:
  eeg: {type: brainflow, board: synthetic}
