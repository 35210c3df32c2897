func.func @main(%x: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
  %v = scanfold.var %x axes = [1] {correction = 1.0} : tensor<?x?xf32> -> tensor<?xf32>
  %c = scanfold.cumprod %x axis = 0 {exclusive, reverse} : tensor<?x?xf32> -> tensor<?x?xf32>
  %r = scanfold.round %c {decimals = 2} : tensor<?x?xf32>
  return %v, %r : tensor<?xf32>, tensor<?x?xf32>
}

func.func @least(%x: tensor<?x3xi16>, %shift: i16) -> tensor<i16> {
  %y = scanfold.apply add %x, %shift : tensor<?x3xi16>, i16 -> tensor<?x3xi16>
  %m = scanfold.min %y axes = [0, 1] : tensor<?x3xi16> -> tensor<i16>
  return %m : tensor<i16>
}
