import groovy.json.JsonOutput
import groovy.transform.Canonical

@Canonical class Order {
    int id
    String shop
    BigDecimal price
}

Integer.metaClass.shopName = { -> "shop-${delegate % 7}".toString() }
List<Order> orders = (1..40000).collect { int id -> new Order(id, id.shopName(), id % 100 / 4) }
Map<String, BigDecimal> totals = orders.groupBy { it.shop }.collectEntries { shop, sold -> [shop, sold*.price.sum()] }
println JsonOutput.toJson(totals.sort())
println orders.findAll { it.id % 9999 == 0 }
