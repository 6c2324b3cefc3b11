name: emotiefflib
description: >
  EmotiEffLib's EfficientNet-B0 (Savchenko), trained on AffectNet, whose terms are non-commercial.
  Its accuracy was not measured by this project. No checksum is pinned, so download the file
  yourself and name its folder with --model-folder.
url: https://github.com/sb-ai-lab/EmotiEffLib/raw/main/models/affectnet_emotions/onnx/enet_b0_8_va_mtl.onnx
size: 224
colour: rgb
mean: [0.485, 0.456, 0.406]
std: [0.229, 0.224, 0.225]
outputs: [anger, contempt, disgust, fear, happiness, neutral, sadness, surprise, valence, arousal]
