# Binary frames: AA 55, a counter, two readings and a checksum.
devices:
  pulse:
    type: serial
    usb: "2341:0043"
    baud: 230400
    rate: 500
    frame: {sync: AA 55, byte_order: little, checksum: crc8}
    counter: count
    channels:
      - {name: count, format: uint8}
      - {name: ppg, format: uint16}
      - {name: ecg, format: int16, scale: 0.001, unit: millivolts}
