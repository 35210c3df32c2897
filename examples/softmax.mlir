func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %m = scanfold.max %x axes = [1] {keepdims} : tensor<?x?xf32> -> tensor<?x1xf32>
  %d = scanfold.apply subtract %x, %m : tensor<?x?xf32>, tensor<?x1xf32> -> tensor<?x?xf32>
  %e = scanfold.apply exp %d : tensor<?x?xf32> -> tensor<?x?xf32>
  %s = scanfold.sum %e axes = [1] {keepdims} : tensor<?x?xf32> -> tensor<?x1xf32>
  %y = scanfold.apply divide %e, %s : tensor<?x?xf32>, tensor<?x1xf32> -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
