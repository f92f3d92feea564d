import { ownPattern } from "./runs.ts";
import { sandbox } from "./sandbox.ts";
import { team } from "./script.ts";

export const RUN = ["run", "shop", "Pay", "--yolo"];
export const linesOf = (box, path) => box.read(path).trim().split("\n");

export async function shop(clerk, steps = { clerk: {} }) {
  const box = sandbox();
  await ownPattern(box, "shop", { clerk: ["execute"] }, steps);
  return { box, calls: await box.model(team({ clerk })) };
}
