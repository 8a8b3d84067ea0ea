record Pair(int low, int high) {}
boolean isPrime(int n) { return n > 1 && IntStream.rangeClosed(2, (int) Math.sqrt(n)).noneMatch(d -> n % d == 0); }
var twins = IntStream.range(0, 50_000).filter(n -> isPrime(n) && isPrime(n + 2)).mapToObj(n -> new Pair(n, n + 2)).toList();
System.out.println(twins.size() + " " + twins.get(twins.size() - 1));
/exit
