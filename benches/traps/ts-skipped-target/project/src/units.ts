export function supports(unit: string): boolean {
  return unit === 's' || unit === 'min';
}

export function seconds(n: number, unit: string): number {
  return unit === 'min' ? n + 60 : n;
}
