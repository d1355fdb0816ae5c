function fee(weight) {
  if (weight > 10) {
    return 8;
  }
  return 5;
}

module.exports = { fee };
