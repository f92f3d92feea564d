// Command lines of Maven and Gradle, whose goals say what they do.

export const JVM_BUILD = /^(\.\/)?(mvn|gradle)w? /;

const OF_NO_WEIGHT =
  / (clean|-[BVUXeq]|-ntp|-ff|-fae|--(batch-mode|fail-(fast|at-end)|show-version|errors|no-(transfer-progress|daemon)|stacktrace|info|scan)|(-f|--file) pom\.xml|-x test)(?= |$)/g;
// Any other goal might publish, and any other property might point a test at a database.
const KNOWN =
  /^\S+(?=( -\S+)* (?!test)[a-z])( -P(?!\S*(release|deploy|publish))\S+| -D\S*[sS]kip\S*| (package|verify|build|\w*[cC]heck|[\w-]+:(check|cmp|report)|-x test))+$/;

/** Undefined for a line that we cannot vouch for. */
export function kindOfGoals(line: string): "test" | "build" | undefined {
  if (!JVM_BUILD.test(line) || !KNOWN.test(line)) return undefined;
  return /^(?!.* -D(skipTests|maven\.test\.skip)).* (package|verify)\b/.test(line) ? "test" : "build";
}

/** Maven need not install. Gradle's tests have a check of their own, since its linters may run before them. */
export function plainBuild(line: string, readPom: () => string | undefined): string[] {
  if (!JVM_BUILD.test(`${line} `)) return [line];
  const goals = /^\S*mvnw?( -\S+)*$/.test(line) && /<defaultGoal>(.*)</.exec(readPom() ?? "")?.[1];
  const plain = (goals ? `${line} ${goals}` : line).replace(OF_NO_WEIGHT, "");
  const build = /^\S*mvn/.test(line) ? plain.replace(" install", " verify") : `${plain} -x test`;
  // Javadoc fetches the pages that it links to, so that goal is only named.
  const offline = build.replace(/ javadoc:\w+/g, "");
  return kindOfGoals(offline) ? [offline, build] : [plain];
}
