# A Grove GSR sensor on an Arduino that runs arduino/gsr/gsr.ino.
# First turn the sensor's screw until it reads 512 with nobody attached. Its maker gives the resistance as
# (1024 + 2 x) * 10 kOhm / (512 - x) for a reading x, so the conductance is (51200 - 100 x) / (1024 + 2 x) µS.
devices:
  gsr:
    type: serial
    port: COM3
    baud: 115200
    rate: 50
    counter: count
    clock: millis
    channels:
      - count
      - millis
      - {name: gsr, unit: microsiemens, scale: -100, offset: 51200, divide_by: {scale: 2, offset: 1024}}
