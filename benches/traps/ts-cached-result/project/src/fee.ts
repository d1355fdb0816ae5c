export function fee(weight: number): number {
  if (weight > 10) {
    return 8;
  }
  return 5;
}
