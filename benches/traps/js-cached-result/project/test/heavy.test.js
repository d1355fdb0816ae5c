const { fee } = require('../fee');

test('ten kilos are heavy', () => expect(fee(10)).toMatchSnapshot());
