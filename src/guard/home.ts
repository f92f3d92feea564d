// What a person's machine holds, as the sandbox sorts it.

import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { compact } from "../platform/collections.ts";
import { isInside } from "../platform/paths.ts";
import { cacheHome, type Env } from "../platform/system.ts";

const LOGINS = `.ssh .gnupg .aws .azure .kube .oci .docker/config.json .git-credentials .git-credential-cache .netrc
  .pypirc .vault-token .terraform.d .password-store .copilot .claude .claude.json .codex .gemini .mozilla .pki
  .bash_history .zsh_history .gem/credentials .local/share/keyrings
  .cache/git/credential .cache/huggingface/token Library/Keychains`;
const LOGINS_IN_CONFIG = "gh hub glab-cli gcloud github-copilot git/credentials op google-chrome chromium";
const REGISTRY_SETTINGS = `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip .config/pip .config/pnpm/rc .config/uv
  .config/pypoetry/auth.toml .m2/settings.xml .gradle/gradle.properties .composer/auth.json .nuget/NuGet`;
const NPM_TOOL_CACHES = "node node-gyp ms-playwright Cypress prisma standard ts-standard typescript";
const OF_GRADLE = "caches wrapper daemon native jdks workers notifications .tmp";
const TOOLCHAINS = `.rustup .pyenv .nvm .asdf .volta .sdkman .rbenv .local/bin .local/lib .local/share/mise
  .local/share/uv .local/share/pipx .local/share/fnm .cache/node/corepack .cache/ms-playwright .m2/repository`;

/** The places that this environment gives a meaning. */
export class Home {
  readonly path: string;
  readonly #config: string;

  constructor(
    private env: Env,
    private root: string,
  ) {
    this.path = env.HOME || homedir();
    this.#config = this.#at("XDG_CONFIG_HOME", ".config");
  }

  /** Keys, tokens, and the sockets of the programs that hold them or would run a command outside. */
  get logins(): string[] {
    const { COPILOT_HOME, GNUPGHOME, SSH_AUTH_SOCK, XDG_RUNTIME_DIR, VSCODE_GIT_IPC_HANDLE } = this.env;
    return compact([
      ...this.#all(LOGINS),
      ...this.#all(LOGINS_IN_CONFIG, this.#config),
      ...this.#all("credentials credentials.toml", this.#at("CARGO_HOME", ".cargo")),
      ...[this.ghLogin, COPILOT_HOME, GNUPGHOME, SSH_AUTH_SOCK, XDG_RUNTIME_DIR, VSCODE_GIT_IPC_HANDLE],
      ...[this.env.TMUX?.split(",")[0], "/run/user", "/run/dbus", "/run/secrets", "/workspaces/.codespaces"],
    ]);
  }

  get ghLogin(): string {
    return this.env.GH_CONFIG_DIR || join(this.#config, "gh");
  }

  get gitSettings(): string[] {
    return [this.#at("GIT_CONFIG_GLOBAL", ".gitconfig"), join(this.#config, "git/config")];
  }

  /** They may hold a registry's token. */
  get registrySettings(): string[] {
    return this.#all(REGISTRY_SETTINGS);
  }

  /** By the program that writes them. No program on PATH lies in one. */
  get caches(): Record<string, string[]> {
    const cached = (names: string): string[] => this.#all(names, cacheHome(this.path, this.env));
    const [go, cargo] = [this.#at("GOPATH", "go"), this.#at("CARGO_HOME", ".cargo")];
    const [{ GOMODCACHE, GOCACHE }, gradle] = [this.env, this.#at("GRADLE_USER_HOME", ".gradle")];
    return {
      npm: [this.#at("npm_config_cache", ".npm"), ...cached(NPM_TOOL_CACHES)],
      pnpm: [join(this.#at("PNPM_HOME", ".local/share/pnpm"), "store"), ...cached("pnpm")],
      yarn: [join(this.path, ".yarn/berry"), ...cached("yarn")],
      bun: [join(this.#at("BUN_INSTALL", ".bun"), "install/cache")],
      deno: cached("deno"),
      pip: cached("pip black pylint"),
      uv: cached("uv"),
      poetry: cached("pypoetry"),
      "pre-commit": cached("pre-commit"),
      go: compact([join(go, "pkg"), GOMODCACHE, GOCACHE, ...cached("go-build golangci-lint staticcheck")]),
      cargo: this.#all("registry git", cargo),
      mvn: this.#all(".m2/repository .m2/wrapper"),
      // Not all of Gradle's folder, whose init scripts would run outside later.
      gradle: this.#all(OF_GRADLE, gradle),
      dotnet: this.#all(".nuget/packages"),
      ccache: cached("ccache"),
    };
  }

  /** What a build has to read: the programs on PATH with their libraries, and modules that are never copied. */
  get toolchains(): string[] {
    const { PATH = "", JAVA_HOME, GOROOT, GOMODCACHE, CARGO_HOME, RUSTUP_HOME } = this.env;
    const programs = [...PATH.split(delimiter), dirname(process.execPath)].filter(isAbsolute);
    const holdsMore = (path: string): boolean => isInside(path, join(this.path, ".local"));
    const installs = programs.map((path) => (holdsMore(dirname(path)) ? path : dirname(path)));
    const named = compact([JAVA_HOME, GOROOT, GOMODCACHE, CARGO_HOME, RUSTUP_HOME]);
    return [...installs, ...this.#all(TOOLCHAINS), join(this.#at("GOPATH", "go"), "pkg/mod"), ...named];
  }

  /** Paths from the config, which may start with `~` or be relative to the repository's `root`. */
  resolve(paths: string[] = []): string[] {
    const expand = (path: string): string => path.replace(/^~(?=\/|$)/, () => this.path);
    return paths.map((path) => resolve(this.root, expand(path)));
  }

  #at(variable: string, usual: string): string {
    return this.env[variable] || join(this.path, usual);
  }

  #all(names: string, folder = this.path): string[] {
    return names.split(/\s+/).map((name) => join(folder, name));
  }
}
