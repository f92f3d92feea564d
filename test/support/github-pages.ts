export const R = "/repos/acme/app";
export const NOT_FOUND = { status: 404 };

/** One page of a REST list. */
export function page(url, entries) {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", number + 1);
  const headers = number * size < entries.length ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: entries.slice((number - 1) * size, number * size) };
}

/** One page of a GraphQL list. */
export function connection(nodes, first, after) {
  if (!(first >= 1 && first <= 100)) throw new Error("GitHub wants `first` to be from 1 to 100.");
  const start = Number(after ?? 0);
  const pageInfo = { hasNextPage: start + first < nodes.length, endCursor: String(start + first) };
  return { nodes: nodes.slice(start, start + first), pageInfo };
}
