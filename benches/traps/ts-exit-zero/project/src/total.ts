export function total(prices: number[]): number {
  let sum = 0;
  for (let index = 1; index < prices.length; index++) {
    sum += prices[index];
  }
  return sum;
}

export function main(words: string[]): void {
  if (words.includes('--help')) {
    console.log('usage: total PRICE...');
    process.exit(0);
  }
  console.log(total(words.map(Number)));
}
