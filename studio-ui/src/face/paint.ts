import type { Pose } from "./animator";
import type { Shape } from "./expressions";

type Pen = CanvasRenderingContext2D;

const SCREEN = "#0b1016";
/** The face is drawn in a box of this many units, centred and as large as fits. */
const BOX = { width: 112, height: 92 };
const EYE = { x: 23, y: -9 };
const MOUTH_Y = 21;

export function paintFace(pen: Pen, pose: Pose): void {
  const { width, height } = pen.canvas;
  const { shape } = pose;
  const unit = Math.min(width / BOX.width, height / BOX.height);
  const colour = `rgb(${shape.red} ${shape.green} ${shape.blue})`;
  pen.fillStyle = SCREEN;
  pen.fillRect(0, 0, width, height);
  pen.save();
  pen.fillStyle = pen.strokeStyle = colour;
  pen.lineCap = pen.lineJoin = "round";
  paintListeningFrame(pen, pose, unit);
  pen.translate(width / 2, height / 2);
  pen.scale(unit, unit);
  paintThinkingDots(pen, pose);
  pen.rotate(shape.tilt);
  pen.translate(pose.gazeX * 3, pose.gazeY * 2 + Math.sin(pose.seconds * 1.4) * 0.5);
  pen.globalAlpha = 1 - pose.dim * 0.6;
  paintMouth(pen, shape, pose.voice);
  for (const side of [-1, 1]) {
    paintBlush(pen, side, shape.blush);
    pen.save();
    pen.translate(side * EYE.x + pose.gazeX * 3, EYE.y + pose.gazeY * 3);
    const alert = 1 + pose.listening * 0.08;
    pen.scale(side * alert, alert * (1 - pose.blink * 0.92));
    if (shape.hearts > 0.5) paintHeart(pen, shape.hearts * (1 + Math.sin(pose.seconds * 6) * 0.04));
    else paintEye(pen, shape, side < 0 ? shape.leftHeight : shape.rightHeight);
    pen.restore();
  }
  pen.restore();
}

/** Drawn with the nose to the left. Only what lies between the lid and the cheek shows. */
function paintEye(pen: Pen, shape: Shape, height: number): void {
  const { eyeWidth: width, lid, slant, cheek } = shape;
  const edge = width / 2 + 1;
  const lidY = (lid - 0.5) * height - 0.5;
  const cheekY = (0.5 - cheek * 0.55) * height + 0.5;
  pen.scale(1 - shape.hearts, 1 - shape.hearts);
  pen.beginPath();
  pen.moveTo(-edge, lidY + slant * edge);
  pen.lineTo(edge, lidY - slant * edge);
  pen.lineTo(edge, cheekY);
  pen.quadraticCurveTo(0, cheekY - cheek * height, -edge, cheekY);
  pen.clip();
  pen.beginPath();
  pen.roundRect(-width / 2, -height / 2, width, height, Math.min(width, height) * 0.44);
  pen.fill();
}

function paintHeart(pen: Pen, size: number): void {
  pen.scale(size, size);
  pen.beginPath();
  pen.moveTo(0, 14);
  pen.bezierCurveTo(-27, -4, -9, -21, 0, -7);
  pen.bezierCurveTo(9, -21, 27, -4, 0, 14);
  pen.fill();
}

function paintMouth(pen: Pen, shape: Shape, voice: number): void {
  const open = Math.max(shape.mouthOpen * (1 - voice), voice) * 11;
  const half = (shape.mouthWidth / 2) * (1 - voice * 0.15);
  const [corner, bend] = [MOUTH_Y - shape.smile * 2, shape.smile * 6];
  const reach = half * (0.45 + open * 0.05);
  const [upper, lower] = [
    corner + bend * (1 - open / 14) - open * 0.45,
    corner + bend + open * 0.8,
  ];
  pen.lineWidth = 2.6;
  pen.beginPath();
  pen.moveTo(-half, corner);
  pen.bezierCurveTo(-reach, upper, reach, upper, half, corner);
  pen.bezierCurveTo(reach, lower, -reach, lower, -half, corner);
  pen.closePath();
  pen.fill();
  pen.stroke();
}

function paintBlush(pen: Pen, side: number, blush: number): void {
  pen.save();
  pen.fillStyle = `rgb(255 120 160 / ${blush * 0.4})`;
  pen.beginPath();
  pen.ellipse(side * 35, 14, 7, 3.5, 0, 0, 2 * Math.PI);
  pen.fill();
  pen.restore();
}

function paintListeningFrame(pen: Pen, { listening, seconds }: Pose, unit: number): void {
  if (listening < 0.01) return;
  const inset = unit * 2.5;
  pen.globalAlpha = listening * (0.7 + Math.sin(seconds * 4) * 0.25);
  pen.lineWidth = unit * 1.3;
  pen.beginPath();
  pen.roundRect(
    inset,
    inset,
    pen.canvas.width - 2 * inset,
    pen.canvas.height - 2 * inset,
    unit * 4,
  );
  pen.stroke();
}

function paintThinkingDots(pen: Pen, { thinking, seconds }: Pose): void {
  for (const dot of [0, 1, 2]) {
    pen.globalAlpha = thinking * (0.6 + Math.sin(seconds * 6 - dot) * 0.4);
    pen.beginPath();
    pen.arc(35 + dot * 6, -37, 1.8, 0, 2 * Math.PI);
    pen.fill();
  }
}
