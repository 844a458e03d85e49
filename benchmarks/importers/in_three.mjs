// Loads take.bvh and take.glb into three.js, and runs the Khronos validator. See run.py.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [report, tools] = process.argv.slice(2);
const modules = `${tools}/node/node_modules`;
const load = (path) => import(pathToFileURL(`${modules}/three/${path}`));
const THREE = await load("build/three.module.js");
const { BVHLoader } = await load("examples/jsm/loaders/BVHLoader.js");
const { GLTFLoader } = await load("examples/jsm/loaders/GLTFLoader.js");
const validator = createRequire(import.meta.url)(`${modules}/gltf-validator`);

const truth = JSON.parse(readFileSync("truth.json"));
const position = (object) => object.getWorldPosition(new THREE.Vector3());

function compare(root, clip, height) {
  const mixer = new THREE.AnimationMixer(root);
  const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
  action.clampWhenFinished = true;
  let worst = 0;
  truth.joints.forEach((joints, frame) => {
    mixer.setTime(frame / truth.rate);
    truth.names.forEach((name, joint) => {
      const expected = new THREE.Vector3(...joints[joint]);
      worst = Math.max(worst, position(root.getObjectByName(name)).distanceTo(expected));
    });
  });
  return {
    "joint error, mm": 1000 * worst,
    "height error, mm": 1000 * (height - truth.height),
    // A clip's duration runs to the start of its last frame.
    "length error, frames": clip.duration * truth.rate + 1 - truth.joints.length,
  };
}

const bvh = new BVHLoader().parse(readFileSync("take.bvh", "ascii"));
const hips = bvh.skeleton.bones[0];
const crown = position(hips.getObjectByName("Head").children[0]).y;
const sole = position(hips.getObjectByName("LeftFoot")).y - truth.sole;

const bytes = new Uint8Array(readFileSync("take.glb"));
const gltf = await new GLTFLoader().parseAsync(bytes.buffer, "");
gltf.scene.updateMatrixWorld();
const box = new THREE.Box3().setFromObject(gltf.scene, true);
const { issues } = await validator.validateBytes(bytes);
issues.messages.forEach((message) => console.error(message));

writeFileSync(report, JSON.stringify({
  "three.js, BVH": compare(hips, bvh.clip, crown - sole),
  "three.js, glb": compare(gltf.scene, gltf.animations[0], box.max.y - box.min.y),
  "Khronos validator": { "errors and warnings": issues.numErrors + issues.numWarnings },
}));
