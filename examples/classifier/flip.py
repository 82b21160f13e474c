"""At most 5 % of a pretrained classifier's answers may change when a photograph is mirrored.

Run `python flip.py 'photos/*.jpg'`, with torch and timm installed. The first run downloads the model.
"""

import sys

import timm

import morphcheck

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
crop = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
flip = {"flip": {"holds": "f(fliplr(x)) == f(x)", "may_fail": 0.05}}
label = lambda x: int(model(crop(x.convert("RGB"))[None]).argmax())  # noqa: E731
print(morphcheck.check(label, inputs=sys.argv[1], relations=flip, arrays="pil"))
