'use strict'
// No semicolons here, so that edits must keep statements apart.
const { format } = require('node:util')

const LIMIT = 10
const WORD = /^[a-z]+(\d*)$/i
let calls = 0

const twice = n => n * 2
const adder = a => b => a + b

class Tally {
    static START = 1
    #seen = new Map()
    total = Tally.START - 1

    constructor(step = 1) {
        this.step = step
    }

    add(key, amount) {
        const old = this.#seen.get(key) ?? 0
        this.#seen.set(key, old + amount)
        this.total += amount * this.step
        return this
    }

    get size() { return this.#seen.size }
}

class Capped extends Tally {
    constructor(cap) {
        super(cap > 3 ? 2 : 1)
        this.cap = cap
    }

    add(key, amount) {
        if (amount > this.cap) amount = this.cap
        return super.add(key, amount)
    }
}

function* upTo(last, { from = 0 } = {}) {
    for (let n = from; n <= last; n++) yield n
}

function describe(value) {
    switch (typeof value) {
        case 'number': {
            const sign = value < 0 ? '-' : ''
            return `${sign}${Math.abs(value)} of ${LIMIT}`
        }
        case 'string':
            if (WORD.test(value)) break
            return value.trim()
        default:
            return value?.name || 'none'
    }
    return format('%s!', value)
}

async function settle(values) {
    let sum = 0
    for await (const value of values) sum += await value
    try {
        if (sum % 5 === 4) throw new RangeError('four')
    } catch (error) {
        sum -= error.message.length
    } finally {
        calls++
    }
    return sum
}

function search(rows, wanted) {
    outer: for (var row = 0; row < rows.length; row++) {
        for (const cell of rows[row]) {
            if (cell === wanted) break outer
            else if (cell > wanted) continue outer
        }
    }
    do wanted -= 3; while (wanted > 0)
    return row + wanted
}

async function tangle(a, b) {
    const tally = new Capped(b)
    let [low, high] = [a, b]
    if (low > high) {
        [low, high] = [high, low]
    }
    ;[low, twice(high)].forEach((amount, index) => {
        tally.add(index % 2, amount)
    })
    const odd = [...upTo(high, { from: low })].filter(n => n % 2 !== 0)
    const parts = { low, text: describe(a - 2), other: describe(b > 3 ? ` w${b}` : 'w') }
    while (high > LIMIT / 5) high--
    const found = search([[0, 1], [2, 5], odd], a)
    const sum = await settle(odd.map(adder(high)))
    return [tally.total, tally.size, parts.text, parts.other, describe(null), found, sum, calls].join()
}

module.exports = { tangle }
