# frozen_string_literal: true

Item = Struct.new(:name, :stock) do
  include Comparable

  def <=>(other)
    [stock, name] <=> [other.stock, other.name]
  end
end

items = (1..60_000).map { |i| Item.new("item#{i * 7919 % 1000}", i % 313) }
totals = items.each_with_object(Hash.new(0)) { |item, sums| sums[item.name[/\d$/]] += item.stock }
puts totals.sort.to_h, items.max.to_a.inspect
squares = Enumerator.new { |out| (1..).each { |n| out << n * n } }
puts Array.new(500) { squares.next }.sum, java.util.TreeSet.new(totals.keys).to_s
