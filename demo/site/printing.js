// Stands for a large library that only a click needs: demo/run appends its weight.
export function printMenu() {
  print();
}
