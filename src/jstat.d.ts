declare module 'jstat' {
  export const beta: { inv(probability: number, alpha: number, beta: number): number };
}
