import { sandbox } from "./sandbox.ts";

const CHECK = 'for each in test/*.sh; do sh "$each" || exit 1; done\n';

/** A repo that never saw `init`. Its detected check, `make test`, runs every script in test/. */
export function historyBox(options) {
  const box = sandbox(options);
  box.write("Makefile", "test:\n\t@sh check.sh\n.PHONY: test\n");
  box.write("check.sh", CHECK);
  box.write("test/first.sh", "true\n");
  box.commit("Start testing");
  return box;
}

/** Commits a file with the test that demands it, and gives the task that this makes. */
export function addFeature(box, name, message = `Add ${name}`) {
  const base = box.git("rev-parse", "HEAD");
  box.write(`src/${name}`, `answer-${name}\n`);
  box.write(`test/${name}.sh`, `grep -q answer-${name} src/${name}\n`);
  box.commit(message);
  return {
    id: box.git("rev-parse", "HEAD").slice(0, 12),
    base,
    request: `Add ${name}`,
    tests: [`test/${name}.sh`],
  };
}

/** Writes the tasks beside the repo, and gives the file's path. */
export function saveTasks(box, tasks) {
  box.write("../tasks.jsonl", tasks.map((task) => `${JSON.stringify(task)}\n`).join(""));
  return "../tasks.jsonl";
}

export const featureIn = ({ messages }) => /Add (f\d)/.exec(messages.map(({ content }) => content).join())[1];

export const solution = (name) => `mkdir -p src; echo answer-${name} > src/${name}`;

export const stateOf = (box) =>
  ["status --porcelain --ignored", "for-each-ref", "worktree list", "count-objects"].map((words) =>
    box.git(...words.split(" ")),
  );
