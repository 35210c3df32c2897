/* Calls programs.mlir through generated headers. */

#include "f.h"
#include "g.h"

#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3, 0, 0, 6}, variances[2], products[6];
  int64_t shape[] = {2, 3}, negative[] = {-2, 3}, rows[1], same[2];
  if (f_main_shapes(shape, rows, same) ||
      f_main(x, shape, variances, rows, products, same))
    return 1;
  printf("shapes %d, %d %d\n", (int)rows[0], (int)same[0], (int)same[1]);
  printf("variances %g %g\n", variances[0], variances[1]);
  puts(f_main(x, shape, variances, rows, x, same));
  puts(f_main(x, negative, variances, rows, products, same));

  /* Large enough for threads. */
  static int16_t values[3 << 20] = {[2 << 20] = -7};
  int64_t large[] = {1 << 20, 3}, wide[] = {1, 4}, empty[] = {0, 3};
  int16_t least;
  scanfoldSetNumThreads(3);
  if (scanfold_2_g__least(values, large, 5, &least))
    return 1;
  printf("least %d\n", least);
  puts(scanfold_2_g__least(values, wide, 5, &least));
  puts(scanfold_2_g__least(values, empty, 5, &least));
  return 0;
}
