export interface Sha256 {
  /** In base64url. */
  of(text: string): string;
  ofParts(): { update(text: string): unknown; digest(encoding: 'hex'): string };
}
