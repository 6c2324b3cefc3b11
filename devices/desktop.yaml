# Screen and input are recorded during tasks only. Of a key, only its time and class are stored.
devices:
  voice: {type: microphone, rate: 16000}
  screen: {type: screen, fps: 5}
  input: {type: input}
