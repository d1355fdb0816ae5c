export interface Shape {
    readonly kind: "square" | "line";
    size: number;
    label?: string;
}

type Reader = (shape: Shape) => number;

enum Level {
    Low = 1,
    High = 4,
}

const LIMIT = 10;
const area: Reader = (shape) => (shape.kind === "square" ? shape.size ** 2 : 0);

abstract class Store<T> {
    protected readonly items: T[] = [];

    constructor(private readonly room: number = 3) {}

    put(item: T): boolean {
        if (this.items.length >= this.room) {
            return false;
        }
        this.items.push(item);
        return true;
    }

    abstract total(): number;
}

class Shapes extends Store<Shape> {
    override total(): number {
        let sum = 0;
        for (const shape of this.items) {
            sum += area(shape) + shape.size;
        }
        return sum;
    }
}

export function width(value: string): number;
export function width(value: number | undefined): number;
export function width(value: string | number | undefined) {
    if (value === undefined) {
        return 0;
    }
    if (typeof value === "string") {
        return value.trim().length;
    }
    return value + 1;
}

export function labelOf(shape: Shape) {
    if (shape.label !== undefined && shape.size > 1) {
        return shape.label;
    }
    return "none";
}

export async function tangle(a: number, b: number): Promise<string> {
    const shapes = new Shapes(b > Level.High ? 2 : undefined);
    const refused = [];
    let size = a;
    while (size < LIMIT) {
        const shape = { kind: size % 2 ? "line" : "square", size } as Shape;
        if (size === b) shape.label = "same";
        if (!shapes.put(shape)) refused.push(labelOf(shape));
        size += Level.Low + 1;
    }
    const first = await Promise.resolve(refused[0]);
    const widths = [width(first ?? " x "), width(a > 2 ? a : undefined)];
    return `${shapes.total()} ${refused.length} ${widths.map((it) => it * 2)} ${widths[0]!}`;
}
