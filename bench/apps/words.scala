sealed trait Tree[+A]
case object Leaf extends Tree[Nothing]
case class Branch[A](left: Tree[A], value: A, right: Tree[A]) extends Tree[A]

def insert[A: Ordering](tree: Tree[A], item: A): Tree[A] = tree match {
  case Leaf => Branch(Leaf, item, Leaf)
  case node @ Branch(left, value, _) if Ordering[A].lt(item, value) => node.copy(left = insert(left, item))
  case node @ Branch(_, _, right) => node.copy(right = insert(right, item))
}

def height[A](tree: Tree[A]): Int = tree match {
  case Leaf => 0
  case Branch(left, _, right) => 1 + (height(left) max height(right))
}

val words: Seq[String] = for (i <- 1 to 100000) yield BigInt(i).modPow(7, 999983).toString(36)
println(height(words.foldLeft(Leaf: Tree[String])(insert(_, _))))
println(words.groupBy(_.head).mapValues(_.size).toSeq.sorted.mkString(" "))
