/** A request we will not carry out. The caller turns the code into words for a person. */
export class Refusal extends Error {
  constructor(code, status = 422) {
    super(code);
    this.status = status;
  }
}
