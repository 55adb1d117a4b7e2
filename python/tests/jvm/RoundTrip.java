import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoder;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/** Reads a frame as a typed Dataset, adds one to each id, and writes it back in the same order. */
public class RoundTrip {
  public static class Order implements Serializable {
    private Long id;
    private String note;
    private Double weight;
    private Boolean paid;
    private BigDecimal price;
    private LocalDate day;
    private Instant moment;

    public Long getId() { return id; }
    public void setId(Long id) { this.id = id; }
    public String getNote() { return note; }
    public void setNote(String note) { this.note = note; }
    public Double getWeight() { return weight; }
    public void setWeight(Double weight) { this.weight = weight; }
    public Boolean getPaid() { return paid; }
    public void setPaid(Boolean paid) { this.paid = paid; }
    public BigDecimal getPrice() { return price; }
    public void setPrice(BigDecimal price) { this.price = price; }
    public LocalDate getDay() { return day; }
    public void setDay(LocalDate day) { this.day = day; }
    public Instant getMoment() { return moment; }
    public void setMoment(Instant moment) { this.moment = moment; }
  }

  public static void run(SparkSession spark, String from, String to) throws IOException {
    Encoder<Order> encoder = Encoders.bean(Order.class);
    Dataset<Order> orders = null;
    for (JsonNode part : new ObjectMapper().readTree(new File(from, "_manifest.json")).get("parts")) {
      Dataset<Order> rows = spark.read().parquet(from + "/" + part.get("name").asText()).as(encoder);
      orders = orders == null ? rows : orders.union(rows);
    }
    MapFunction<Order, Order> next = order -> {
      order.setId(order.getId() + 1);
      return order;
    };
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    orders.map(next, encoder).write().parquet(to);
    spark.conf().unset("spark.sql.parquet.outputTimestampType");
  }
}
