export function tally(words) {
  const counts = {};
  for (const word of words) {
    const key = word.toLowerCase();
    if (key in counts) {
      counts[key] -= 1;
    } else {
      counts[key] = 1;
    }
  }
  return counts;
}

export function main(words) {
  if (words.includes('--help')) {
    console.log('usage: tally WORD...');
    process.exit(0);
  }
  console.log(tally(words));
}
