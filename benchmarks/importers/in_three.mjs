// Loads each exported file into three.js and three-vrm, and runs the Khronos validator. See run.py.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";

const [report, tools] = process.argv.slice(2);
const modules = `${tools}/node/node_modules`;
const load = (path) => import(pathToFileURL(`${modules}/${path}`));
const THREE = await load("three/build/three.module.js");
const { BVHLoader } = await load("three/examples/jsm/loaders/BVHLoader.js");
const { FBXLoader } = await load("three/examples/jsm/loaders/FBXLoader.js");
const { GLTFLoader } = await load("three/examples/jsm/loaders/GLTFLoader.js");
const { VRMLoaderPlugin, VRMUtils } = await load("@pixiv/three-vrm/lib/three-vrm.module.js");
const VRMA = await load("@pixiv/three-vrm-animation/lib/three-vrm-animation.module.js");
const validator = createRequire(import.meta.url)(`${modules}/gltf-validator`);

// Node has no pictures.
globalThis.window = globalThis.self = globalThis;
THREE.TextureLoader.prototype.load = (_, loaded) => {
  const texture = new THREE.Texture();
  loaded?.(texture);
  return texture;
};

const truth = JSON.parse(readFileSync("truth.json"));
const bytes = (path) => new Uint8Array(readFileSync(path));
const vector = (values) => new THREE.Vector3(...values);
const position = (object) => object.getWorldPosition(new THREE.Vector3());
const gltf = (path, Plugin) => {
  const loader = new GLTFLoader();
  if (Plugin) loader.register((parser) => new Plugin(parser));
  return loader.parseAsync(bytes(path).buffer, "");
};

function* play(known, root, clip, update) {
  const mixer = new THREE.AnimationMixer(root);
  mixer.clipAction(clip).setLoop(THREE.LoopOnce).play().clampWhenFinished = true;
  for (let frame = 0; frame < known.joints.length; frame++) {
    mixer.setTime(frame / known.rate);
    update?.();
    root.updateMatrixWorld(true);
    yield frame;
  }
}

// Each joint against the one node that follows it best, since importers rename nodes.
function compare(known, root, clip, update) {
  const nodes = [];
  root.traverse((node) => nodes.push(node));
  const worst = known.joints[0].map(() => nodes.map(() => 0));
  for (const frame of play(known, root, clip, update)) {
    const places = nodes.map(position);
    known.joints[frame].map(vector).forEach((expected, joint) => {
      worst[joint] = worst[joint].map((so, node) => Math.max(so, places[node].distanceTo(expected)));
    });
  }
  const measures = {
    "joint error, mm": 1000 * Math.max(...worst.map((errors) => Math.min(...errors))),
    // A clip's duration runs to the start of its last frame.
    "length error, frames": clip.duration * known.rate + 1 - known.joints.length,
  };
  if (known.skin) {
    const skin = nodes.filter((node) => node.isMesh).flatMap((mesh) =>
      Array.from({ length: mesh.geometry.attributes.position.count }, (_, index) =>
        mesh.localToWorld(mesh.getVertexPosition(index, new THREE.Vector3()))));
    const gap = (point) => skin.reduce((least, v) => Math.min(least, v.distanceTo(point)), Infinity);
    measures["skin error, mm"] = 1000 * Math.max(...known.skin.map(vector).map(gap));
  }
  return measures;
}

async function onAvatar(avatar, file) {
  const { vrm } = (await gltf(avatar, VRMLoaderPlugin)).userData;
  const [animation] = (await gltf(file, VRMA.VRMAnimationLoaderPlugin)).userData.vrmAnimations;
  VRMUtils.rotateVRM0(vrm);
  // three-vrm binds by name, and an avatar's nodes need not have any.
  for (const [name, { node }] of Object.entries(vrm.humanoid.normalizedHumanBones)) node.name = `Normalized_${name}`;
  if (vrm.lookAt) {
    const proxy = new VRMA.VRMLookAtQuaternionProxy(vrm.lookAt);
    vrm.scene.add(Object.assign(proxy, { name: "gaze" }));
  }
  return [vrm, VRMA.createVRMAnimationClip(animation, vrm)];
}

function face(vrm) {
  if (!truth.expressions || !vrm.expressionManager) return {};
  const errors = Object.entries(truth.expressions).map(([name, weight]) =>
    Math.abs((vrm.expressionManager.getValue(name) ?? weight) - weight));
  const gaze = vrm.lookAt ? Math.hypot(vrm.lookAt.yaw - truth.gaze[0], vrm.lookAt.pitch + truth.gaze[1]) : 0;
  return { "expression error": Math.max(...errors), "gaze error, degrees": gaze };
}

// The mean over the limbs, for an animation that was not made for this avatar.
function directions(vrm, clip) {
  const limbs = truth.vrmNames.flatMap((name, joint) => (/(Upper|Lower)(Arm|Leg)/.test(name) ? [joint] : []));
  const place = (joint) => position(vrm.humanoid.getRawBoneNode(truth.vrmNames[joint]));
  let sum = 0;
  for (const frame of play(truth, vrm.scene, clip, () => vrm.humanoid.update())) {
    for (const joint of limbs) {
      const ours = vector(truth.joints[frame][joint + 1]).sub(vector(truth.joints[frame][joint]));
      sum += place(joint + 1).sub(place(joint)).angleTo(ours);
    }
  }
  return { "bone direction error, degrees": (sum / limbs.length / truth.joints.length) * (180 / Math.PI) };
}

async function validate(known) {
  const { issues } = await validator.validateBytes(bytes(known.file));
  const own = known.character && known.file.endsWith(".glb");
  const before = own ? (await validator.validateBytes(bytes(known.character))).issues : {};
  issues.messages.filter((m) => m.severity === 0).slice(0, 3).forEach((m) => console.error(m));
  return { errors: issues.numErrors, "new warnings": issues.numWarnings - (before.numWarnings ?? 0) };
}

const results = {};
for (const known of truth.cases) {
  const { file, character } = known;
  if (file.endsWith(".bvh")) {
    const { skeleton, clip } = new BVHLoader().parse(readFileSync(file, "ascii"));
    results[`three.js, ${file}`] = compare(known, skeleton.bones[0], clip);
  } else if (file.endsWith(".fbx")) {
    const model = new FBXLoader().parse(bytes(file).buffer, "");
    const metres = new THREE.Group().add(model);
    metres.scale.setScalar(model.userData.unitScaleFactor / 100);
    results[`three.js, ${file}`] = compare(known, metres, model.animations[0]);
  } else if (file.endsWith(".vrma") && character) {
    const [vrm, clip] = await onAvatar(character, file);
    // A VRM animation moves only the bones that the avatar declares.
    const declared = (_, joint) => vrm.humanoid.getRawBoneNode(truth.vrmNames[joint]);
    const joints = known.joints.map((pose) => pose.filter(declared));
    const measures = compare({ ...known, joints }, vrm.scene, clip, () => vrm.humanoid.update());
    results[`three-vrm, ${file}`] = { ...measures, ...face(vrm) };
    results[`three-vrm, take.vrma on ${basename(character)}`] = directions(...(await onAvatar(character, "take.vrma")));
  } else {
    const { scene, animations } = await gltf(file);
    results[`three.js, ${file}`] = compare(known, scene, animations[0]);
  }
  if (/\.(glb|vrma)$/.test(file)) results[`Khronos validator, ${file}`] = await validate(known);
}
writeFileSync(report, JSON.stringify(results));
