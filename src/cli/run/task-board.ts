import type { Task } from "../../journal/events.ts";
import type { TurnState } from "../../journal/state.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { color } from "../output.ts";

type Standing = "waiting" | "working" | "passed" | "sent back";

const MARKS: Record<Standing, string> = {
  waiting: color.dim("○"),
  working: color.cyan("▶"),
  passed: color.green("✓"),
  "sent back": color.yellow("↺"),
};
const MOST_LIVE = 8;

/** The tasks of the latest plan, and how each stands. */
export class TaskBoard {
  #tasks: Task[] = [];
  readonly #standing = new Map<string, Standing>();

  /** Takes in a turn that has begun or ended, and gives the lines that say what has changed. */
  update({ task: id, answer }: TurnState): string[] {
    if (answer?.tasks) {
      const isSame = (task: Task): boolean =>
        this.#tasks.some((earlier) => earlier.id === task.id && earlier.task === task.task);
      for (const task of answer.tasks)
        if (!isSame(task) || this.#of(task) !== "passed") this.#standing.delete(task.id);
      this.#tasks = answer.tasks;
      return this.#tasks.map((task) => this.#line(task));
    }
    const task = this.#tasks.find((each) => each.id === id);
    if (!task) return [];
    const isVerdict = answer?.passes !== undefined;
    this.#standing.set(task.id, isVerdict ? (answer.passes ? "passed" : "sent back") : "working");
    const passed = this.#tasks.filter((each) => this.#of(each) === "passed").length;
    return isVerdict
      ? [`${this.#line(task)}  ${color.dim(`${this.#of(task)}; ${passed} of ${this.#tasks.length} done`)}`]
      : [];
  }

  /** For a resume: the whole list, as it stands after these turns. */
  replay(turns: Iterable<TurnState>): string[] {
    for (const turn of turns) this.update(turn);
    return this.#tasks.map((task) => this.#line(task));
  }

  /** For the live view: the tasks around the one in hand. */
  lines(): string[] {
    const first = Math.max(0, this.#tasks.findIndex((task) => this.#of(task) !== "passed") - 2);
    return this.#tasks.slice(first, first + MOST_LIVE).map((task) => this.#line(task));
  }

  #of({ id }: Task): Standing {
    return this.#standing.get(id) ?? "waiting";
  }

  #line(task: Task): string {
    return `  ${MARKS[this.#of(task)]} ${oneLine(task.id)}: ${shorten(oneLine(task.task), 70)}`;
  }
}
