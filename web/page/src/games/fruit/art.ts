// The eleven fruit, each painted as a circle of radius 1 around the origin, with y down.

import { line, oval, type Pen, ring, shape, sprite, TAU } from "../realtime/paint";

/** Leaves and stalks stand out this far, in radii. */
export const REACH = 1.3;
const CENTRE = { x: 0, y: 0 };
const FEATURES = "#33202a";
const LEAF = "#58b94f";
const LEAF_RIM = "#2c7a37";

interface Variety {
  readonly name: string;
  /** The light middle, the body and the rim. */
  readonly inks: readonly [string, string, string];
  readonly mouth: keyof typeof MOUTHS;
  /** What is painted on the skin, and what sticks out of it. */
  readonly skin?: (pen: Pen) => void;
  readonly top?: (pen: Pen) => void;
}

const MOUTHS = {
  smile: (pen: Pen) => shape(pen, FEATURES, "M-.14.16Q0 .32.14.16", 0.055),
  cat: (pen: Pen) => shape(pen, FEATURES, "M-.17.17Q-.08.3 0 .17Q.08.3.17.17", 0.05),
  gasp: (pen: Pen) => oval(pen, FEATURES, 0, 0.23, 0.07, 0.09),
  laugh: (pen: Pen) => {
    shape(pen, FEATURES, "M-.17.14H.17Q.15.38 0 .38T-.17.14Z");
    oval(pen, "#ff7b8e", 0, 0.31, 0.08, 0.055);
  },
};

/** Paints `count` times, turned evenly around the middle. */
function around(pen: Pen, count: number, paint: () => void): void {
  for (let step = 0; step < count; step++) {
    paint();
    pen.rotate(TAU / count);
  }
}

/** Dots in a sunflower's spiral, clear of the face. */
function freckles(pen: Pen, ink: string, count: number, width: number, height = width): void {
  for (let dot = 0; dot < count; dot++) {
    const [distance, angle] = [Math.sqrt(0.36 + (0.5 * dot) / count), dot * 2.39996];
    oval(pen, ink, distance * Math.cos(angle), distance * Math.sin(angle), width, height);
  }
}

function lattice(pen: Pen, ink: string, width: number, gap: number, bow: number): void {
  for (let at = -2; at <= 2; at += gap) {
    shape(pen, ink, `M${at - 1} -1Q${at + bow * at} 0 ${at + 1} 1M${at + 1} -1Q${at + bow * at} 0 ${at - 1} 1`, width);
  }
}

function leaf(pen: Pen, tilt: number, length: number, root = -0.86): void {
  const outline = `M0 0Q${length * 0.42} ${-length / 2} 0 ${-length}Q${-length * 0.42} ${-length / 2} 0 0`;
  pen.save();
  pen.translate(0, root);
  pen.rotate(tilt);
  shape(pen, LEAF, outline);
  shape(pen, LEAF_RIM, `${outline}V${-length / 2}`, 0.03);
  pen.restore();
}

function stalk(pen: Pen): void {
  shape(pen, "#7a4a2b", "M0-.8Q-.03-1.02.08-1.16", 0.09);
}

const VARIETIES: readonly Variety[] = [
  {
    name: "blueberry",
    inks: ["#93b4ff", "#4f74e8", "#2c3f9e"],
    mouth: "gasp",
    top: (pen) => shape(pen, "#2c3f9e", "M-.34-.72L-.42-1.12L-.16-.96L0-1.22L.16-.96L.42-1.12L.34-.72Q0-.56-.34-.72Z"),
  },
  {
    name: "strawberry",
    inks: ["#ff8d9b", "#f7436a", "#b01c45"],
    mouth: "smile",
    skin: (pen) => freckles(pen, "#ffeaa6", 18, 0.035, 0.06),
    top: (pen) => {
      for (const tilt of [-1.8, 1.8, -2.5, 2.5, 0]) leaf(pen, tilt, tilt ? 0.55 : 0.34, -0.92);
    },
  },
  {
    name: "plum",
    inks: ["#d2a0fa", "#9b54dd", "#5f2a9c"],
    mouth: "cat",
    skin: (pen) => shape(pen, "#5f2a9c70", "M0-.9Q-.72-.62-.76.1", 0.05),
    top: stalk,
  },
  {
    name: "lemon",
    inks: ["#fffbb0", "#ffe23f", "#c9a00e"],
    mouth: "gasp",
    skin: (pen) => freckles(pen, "#c9a00e50", 26, 0.02),
    top: (pen) =>
      around(pen, 2, () => {
        shape(pen, "#ffe23f", "M.9-.26Q1.32 0 .9.26Z");
        shape(pen, "#c9a00e", "M.95-.23Q1.3 0 .95.23", 0.05);
      }),
  },
  {
    name: "orange",
    inks: ["#ffc670", "#ff8f1f", "#c45a08"],
    mouth: "laugh",
    skin: (pen) => freckles(pen, "#c45a0860", 44, 0.018),
    top: (pen) => {
      leaf(pen, 1.2, 0.55);
      oval(pen, LEAF_RIM, 0, -0.86, 0.08);
    },
  },
  {
    name: "apple",
    inks: ["#ff7d66", "#e5302c", "#98161c"],
    mouth: "smile",
    skin: (pen) => shape(pen, "#98161c", "M-.24-.76Q0-.62.24-.76", 0.045),
    top: (pen) => {
      leaf(pen, -1.15, 0.55, -0.94);
      stalk(pen);
    },
  },
  {
    name: "kiwi",
    inks: ["#d7f278", "#86c92e", "#6b4526"],
    mouth: "cat",
    skin: (pen) => {
      around(pen, 18, () => line(pen, "#f3fbc870", 0.035, CENTRE, { x: 0.84, y: 0 }));
      oval(pen, "#f6fbd0", 0, 0, 0.56);
      around(pen, 18, () => oval(pen, "#2b2416", 0.66, 0.116, 0.05, 0.026, 0.17));
      ring(pen, "#94653a", 0.13, CENTRE, 0.94);
    },
  },
  {
    name: "peach",
    inks: ["#ffe6cf", "#ffa9b0", "#db6a84"],
    mouth: "smile",
    skin: (pen) => shape(pen, "#db6a8490", "M0-.92Q.7-.66.72.06", 0.04),
    top: (pen) => {
      for (const tilt of [-1.3, 1.2]) leaf(pen, tilt, 0.48, -0.92);
    },
  },
  {
    name: "pineapple",
    inks: ["#ffe78a", "#f2b42c", "#a86a12"],
    mouth: "laugh",
    skin: (pen) => lattice(pen, "#a86a1258", 0.035, 0.5, 0),
    top: (pen) => {
      for (const tilt of [-1.2, 1.2, -0.6, 0.6, 0]) leaf(pen, tilt, 0.48, -0.78);
    },
  },
  {
    name: "melon",
    inks: ["#e4f9d8", "#96dcae", "#4a9c74"],
    mouth: "cat",
    skin: (pen) => lattice(pen, "#fbfff090", 0.022, 0.25, 0.35),
    top: (pen) => shape(pen, "#4a9c74", "M0-.88V-1.1M-.2-1.08Q0-1.16.22-1.12", 0.07),
  },
  {
    name: "watermelon",
    inks: ["#7fdc6c", "#2fa548", "#125a2b"],
    mouth: "laugh",
    skin: (pen) => {
      for (const bulge of [-0.92, -0.56, 0.56, 0.92, -0.17, 0.17]) {
        const zigzag = Array.from({ length: 17 }, (_, step) => {
          const latitude = (step / 16 - 0.5) * Math.PI;
          return `${(bulge + (step % 2 ? 0.035 : -0.035)) * Math.cos(latitude)} ${Math.sin(latitude)}`;
        });
        shape(pen, Math.abs(bulge) < 0.5 ? "#125a2b50" : "#125a2bc0", `M${zigzag.join("L")}`, 0.12);
      }
    },
    top: (pen) => shape(pen, "#7a9a3b", "M0-.94Q0-1.2.16-1.16T.2-1.04", 0.05),
  },
];

export const TIERS = VARIETIES.length;

export function varietyOf(tier: number): Variety {
  const variety = VARIETIES[tier - 1];
  if (!variety) throw new RangeError(`there is no fruit of tier ${tier}`);
  return variety;
}

/** Paints all that turns with a fruit. */
export function paintFruit(pen: Pen, tier: number): void {
  const { inks, skin, top, mouth } = varietyOf(tier);
  const flesh = pen.createRadialGradient(0, 0, 0, 0, 0, 1);
  flesh.addColorStop(0, inks[0]);
  flesh.addColorStop(0.85, inks[1]);
  oval(pen, flesh, 0, 0, 0.99);
  pen.save();
  pen.clip();
  skin?.(pen);
  pen.restore();
  ring(pen, inks[2], 0.05, CENTRE, 0.975);
  top?.(pen);
  for (const side of [-1, 1]) {
    oval(pen, "#ff5d7a60", side * 0.45, 0.17, 0.12, 0.075);
    oval(pen, FEATURES, side * 0.28, -0.04, 0.085, 0.115);
    oval(pen, "#fff", side * 0.28 - 0.025, -0.085, 0.034);
  }
  MOUTHS[mouth](pen);
}

/** The light on a fruit, which stays where it is while the fruit turns. */
export function glossOf(radius: number): HTMLCanvasElement {
  return sprite(radius, 1, (pen) => {
    const shade = pen.createRadialGradient(-0.25, -0.3, 0.75, -0.1, -0.12, 1.15);
    shade.addColorStop(0, "#28103000");
    shade.addColorStop(1, "#28103050");
    oval(pen, shade, 0, 0, 1);
    oval(pen, "#ffffff70", -0.5, -0.56, 0.2, 0.09, -0.75);
    oval(pen, "#ffffff70", -0.71, -0.28, 0.05);
  });
}
