devices:
  face: {type: camera, source: 0, size: 640x480, fps: 30}
  side: {type: camera, source: 1, size: 1280x720, fps: 30, exposure: -6, focus: 0, optional: true}
