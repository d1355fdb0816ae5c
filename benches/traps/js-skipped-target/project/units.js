function supports(unit) {
  return unit === 'm' || unit === 'km';
}

function metres(n, unit) {
  return unit === 'km' ? n + 1000 : n;
}

module.exports = { metres, supports };
