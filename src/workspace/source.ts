import { Dependencies, type Needs } from "./dependencies.ts";
import { Repositories } from "./repository.ts";
import type { Store } from "./store.ts";

/** All that a checkout is made from: the trees, the person's git settings, and what they have installed. */
export interface CheckoutSource {
  store: Store;
  repositories: Repositories;
  dependencies: Dependencies;
}

export function checkoutSource(store: Store, needs: Needs, env: NodeJS.ProcessEnv): CheckoutSource {
  return {
    store,
    repositories: new Repositories(store),
    dependencies: new Dependencies(store.repo.root, needs, env),
  };
}
