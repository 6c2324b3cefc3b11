# Made-up devices, for trying a protocol. Sessions with any of them are marked as simulated.
# "hci-collect devices" lists the real ones on this PC, as lines to paste here.
devices:
  face: {type: simulated, signal: face}
  eeg: {type: simulated, signal: eeg}
  gsr: {type: simulated, signal: gsr}
