import { expect, test } from "vitest";
import { installed } from "../support/sandbox.ts";
import { choose, promptsOf, team, withBlock } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

test("at a terminal a blocked role is answered at once, or left for a resume", async () => {
  const box = await installed();
  const stuck = (blocked) => withBlock("Stuck.", { blocked });
  const calls = await box.model(
    team({
      proposer: [stuck("Which cloud?"), "Thanks."],
      critic: [stuck("Which budget?")],
      synthesizer: [choose("converged")],
    }),
  );
  const screen = terminal(box, ["run", "debate_critic", "Which?"]);
  await screen.waitFor(/Which cloud\?\s+Stuck\.\s+Your answer/);
  await screen.type("On premises");
  await screen.waitFor(/Which budget\?\s+Stuck\.\s+Your answer/);
  expect(promptsOf(calls, "proposer")[1]).toContain("On premises");

  screen.press("Enter");
  await screen.waitFor(/--answer.*\[exit 5\]/s);
  expect(promptsOf(calls, "critic")).toHaveLength(1);
});
