export interface Estimate {
  difference: number;
  low: number;
  high: number;
}

/**
 * The mean of paired differences, one for each task and each from -1 to 1, with its 95% interval.
 *
 * It is Student's interval after adding one task that each side wins. Without those two it would shrink to
 * nothing when all differences are equal, as a bootstrap's does.
 */
export function pairedInterval(differences: readonly number[]): Estimate {
  const difference = mean(differences);
  const padded = [...differences, -1, 1];
  const centre = mean(padded);
  const variance = sum(padded.map((each) => (each - centre) ** 2)) / (padded.length - 1);
  const spread = studentQuantile(differences.length - 1) * Math.sqrt(variance / padded.length);
  return { difference, low: Math.max(-1, centre - spread), high: Math.min(1, centre + spread) };
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

const Z = 1.959964;
const FOR_FEW_DEGREES = [Number.POSITIVE_INFINITY, 12.706, 4.303, 3.182, 2.776, 2.571];

/** The 97.5th percentile of Student's t. Past the table, its series in 1/degrees is within 0.01. */
function studentQuantile(degrees: number): number {
  return (
    FOR_FEW_DEGREES[degrees] ??
    Z + (Z ** 3 + Z) / (4 * degrees) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * degrees ** 2)
  );
}
