const Z = 1.959964;

export type Interval = [low: number, high: number];

/** The 95% Wilson score interval. Unlike the normal one, it does not shrink to nothing at 10 of 10. */
export function wilson(successes: number, trials: number): Interval {
  const centre = successes + Z ** 2 / 2;
  const spread = Z * Math.sqrt((successes * (trials - successes)) / (trials || 1) + Z ** 2 / 4);
  const scale = trials + Z ** 2;
  // The ends are exact, where rounding would miss them.
  return [
    successes === 0 ? 0 : (centre - spread) / scale,
    successes === trials ? 1 : (centre + spread) / scale,
  ];
}
