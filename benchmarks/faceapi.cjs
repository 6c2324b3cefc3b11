// Runs face-api.js on raw RGB pictures from standard input, each after its width and height.
// It is started in the folder where face-api and TensorFlow.js are installed.
const fs = require("fs");
const from = name => require(require.resolve(name, {paths: ["."]}));
const tf = from("@tensorflow/tfjs");
from("@tensorflow/tfjs-backend-wasm");
const faceapi = from("@vladmandic/face-api/dist/face-api.node-wasm.js");

async function main() {
  await tf.setBackend("wasm");
  for (const net of [faceapi.nets.tinyFaceDetector, faceapi.nets.faceExpressionNet]) {
    await net.loadFromDisk("node_modules/@vladmandic/face-api/model");
  }
  const input = fs.readFileSync(0), names = [], before = process.cpuUsage();
  for (let at = 0; at < input.length;) {
    const width = input.readUInt32LE(at), height = input.readUInt32LE(at + 4);
    const picture = tf.tensor3d(input.subarray(at + 8, at += 8 + 3 * width * height), [height, width, 3], "int32");
    // Its default of 416 blows a small, tight crop up beyond the faces that it knows.
    const inputSize = Math.max(width, height) < 416 ? 128 : 416;
    const found = await faceapi.detectSingleFace(picture, new faceapi.TinyFaceDetectorOptions({inputSize})).withFaceExpressions();
    names.push(found ? found.expressions.asSortedArray()[0].expression : "");
    picture.dispose();
  }
  const {user, system} = process.cpuUsage(before);
  console.log(JSON.stringify({names, cpu_s: (user + system) / 1e6}));
}

main();
